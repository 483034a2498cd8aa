"""The stated limits. Input past one is refused by name, never cut."""

TEXT_CHARACTERS = 1_000_000
# One line or JSON value of a file. A transcript's line may hold a picture.
RECORD_CHARACTERS = 64_000_000
QUERY_CHARACTERS = 50_000
ID_CHARACTERS = 256
METADATA_BYTES = 64 * 1024
METADATA_LEVELS = 16
AUDIENCE_NAMES = 1_000
RESULTS = 200
NEIGHBOURS = 20
DIMENSIONS = 16_000
HTTP_BATCH_ITEMS = 1_000
HTTP_BODY_BYTES = 16 * 1024 * 1024
CALIBRATION_PAIRS = 2_000
UPLOAD_BYTES = 100 * 1024 * 1024
EXPANDED_BYTES = 500 * 1024 * 1024
# Past the free size, content may expand only by the ratio. Real files stay far below it.
EXPANSION_FREE_BYTES = 10 * 1024 * 1024
EXPANSION_RATIO = 100
# Markup that is parsed as a whole takes about ten times its size in memory.
MARKUP_BYTES = 100 * 1024 * 1024
SHEET_CELLS = 3_000_000
DOCUMENT_CHUNKS = 100_000
