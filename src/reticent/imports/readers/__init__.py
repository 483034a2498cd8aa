"""Exports of chats and of other memories. Each reader has `recognises(source)` and `read(source, options)`."""
