"""A bot for Telegram and WhatsApp groups."""
