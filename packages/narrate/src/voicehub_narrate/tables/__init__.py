"""From a table's file to a folder of clips."""
