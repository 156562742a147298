"""What a workspace does with notes: store, recall, revise, exchange, and hold sessions."""
