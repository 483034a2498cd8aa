"""Adapters for other libraries. Import each by its own name, such as `reticent.integrations.langgraph`."""
