"""The torch modules of student and teacher. Only the torch engines and the tools load them."""
