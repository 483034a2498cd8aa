"""A bot for Telegram, WhatsApp and Slack."""
