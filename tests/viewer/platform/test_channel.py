from glviewer.viewer.platform import channel


def test_asking_a_viewer_that_is_starting_leaves_its_socket():
    (socket := channel.address_file(1).with_suffix(".socket")).touch()
    assert not channel.is_running(1) and socket.exists()
