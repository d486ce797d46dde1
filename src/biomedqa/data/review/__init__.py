"""What people did to an evidence table: their corrections, read from its files and placed on papers."""
