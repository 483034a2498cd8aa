"""The search page marks a memory that a later one changes."""


def test_search_links_a_changed_memory_to_the_later_one(ana, visit):
    ana.remember("The parking permit costs $40 a year")
    assert "changed later" not in visit("ana").get("/ui/memories?q=permit").text
    later = ana.remember("The parking permit went up to $55")
    page = visit("ana").get("/ui/memories?q=permit").text
    assert page.count("changed later") == 1
    assert f'{later.id}">See the later memory<' in page
