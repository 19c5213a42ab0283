"""The program of a job. Its folder is on the import path of adapters."""
