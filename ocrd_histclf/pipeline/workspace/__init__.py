"""The output folder of `histclf run`: a workspace for each document, the table and the report."""
