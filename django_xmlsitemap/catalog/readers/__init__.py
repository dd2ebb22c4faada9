"""From providers to pages. Readers run the project's code, hold no lock and write nothing."""
