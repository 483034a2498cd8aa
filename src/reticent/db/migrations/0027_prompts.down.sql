DROP TABLE prices, pins, templates;
