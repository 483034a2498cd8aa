"""The crew API: four fixed routes through which n8n workflows write, read, search and expire an agent's memories."""
