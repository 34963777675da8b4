collect_ignore = ["4beda98", "fe4e12c"]
