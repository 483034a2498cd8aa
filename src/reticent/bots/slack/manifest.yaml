display_information:
  name: Reticent
  description: Remembers what is said, and tells only what everyone in the room may hear.
features:
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: Reticent
oauth_config:
  scopes:
    bot:
      - channels:history
      - channels:read
      - chat:write
      - groups:history
      - groups:read
      - im:history
      - mpim:history
      - mpim:read
      - users:read
settings:
  # For events over HTTP, set this to false and fill in request_url.
  socket_mode_enabled: true
  event_subscriptions:
    # request_url: https://example.com/webhooks/slack
    bot_events:
      - channel_id_changed
      - channel_shared
      - member_joined_channel
      - member_left_channel
      - message.channels
      - message.groups
      - message.im
      - message.mpim
      - team_join
      - user_change
