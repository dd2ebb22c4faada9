"""Each case runs real processes. XMLSITEMAP_FAULTS=long chooses their long forms."""
