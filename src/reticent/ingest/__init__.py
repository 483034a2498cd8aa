"""Files that people already have: documents, and exports of chats and of other memories."""
