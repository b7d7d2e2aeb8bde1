"""Readers that convert tables to datasets and queries.

A file is split into rows (`delimited`, `workbook`), and the data rows become a `Table` (`layout`).
A sample of each column determines its role (`column_samples`, `roles`, `label`). One pass then
converts the cells to numbers and category codes (`cells`), and the usable rows become a dataset
(`parsed_table`). `reimport` reads a dataset's source (`provenance`) again and reapplies `edits`.
"""
