from tests.soak import Soak


def test_random_input_raises_nothing_and_leaks_no_gl_object(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soak = Soak(seed=5)
    try:
        before = soak.usage()
        soak.run(250)
        assert soak.faults == []
        assert soak.usage().gl_objects <= before.gl_objects
    finally:
        soak.driver.close()
