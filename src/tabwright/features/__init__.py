"""Typed rows to arrays. Every fitted state here is plain data.

Matrices are (rows, columns) and column-major, so that compiled loops run down a column.
"""
