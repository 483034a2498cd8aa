"""Which of the library's tests also run through `reticent.connect`: those here that use the fixture `store`."""

_SUITES = (
    "tests/memories/",
    "tests/branches/",
    "tests/changes/",
    "tests/integrations/test_",
    "tests/search/test_filters.py",
    "tests/search/test_finding.py",
    "tests/search/test_controls.py",
    "tests/access/test_rooms.py",
    "tests/access/test_directory.py",
    "tests/documents/test_ingesting.py",
    "tests/imports/test_importing.py",
    "tests/imports/test_whole_imports.py",
    "tests/documents/test_replacing.py",
)

LOCAL_ONLY = {
    # HTTP limits a batch, and takes no rules and no prune.
    "test_batch_has_no_limit_and_keeps_its_order",
    "test_vanished_file_is_forgotten_only_with_prune_and_a_broken_one_never",
    "test_rules_give_parts_of_a_folder_their_own_audience",
    "test_scope_that_may_not_write_there_stores_nothing",
    "test_pruned_file_returns_and_a_forgotten_one_does_not",
    # The remote key lacks the right compliance.
    "test_import_does_not_bring_an_erased_user_back",
    "test_own_export_brings_back_neither_the_erased_nor_their_profile",
    # Its many reads would take minutes.
    "test_every_pair_of_times_matches_the_model",
    # They change or use the insides of this process.
    "test_closed_store_says_so",
    "test_one_bad_file_is_an_error_that_names_it",
    "test_interrupted_run_leaves_whole_documents_and_is_finished_by_the_next",
    "test_watch_follows_a_folder",
    "test_note_forgotten_while_its_import_runs_stays_forgotten",
    "test_zip_is_searched_for_its_export_and_refused_past_the_limit",
}


def includes(test_id):
    return test_id.startswith(_SUITES) and test_id.rpartition("::")[2] not in LOCAL_ONLY
