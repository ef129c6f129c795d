"""The rules that hold among a table's columns: what each says, and how it is found or declared."""
