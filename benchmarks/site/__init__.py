"""A site of articles, with the sitemap of the tool that BENCHMARK_TOOL names."""
