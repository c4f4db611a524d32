"""Messages that the business begins: what events and notices share, and notices."""
