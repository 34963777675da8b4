"""Copies of published benchmarks, whose rows hold their images and run to gigabytes.

Items are always read from JSON Lines on disk, where their images stay. Rows that come from the Hub
or from Parquet are first kept in the cache in that form. So one reader serves every source, and an
item has the same fingerprint wherever it came from.
"""
