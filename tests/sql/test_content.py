import hashlib
import random

from tests.support.kernel import refused


def put(kernel, data):
    return kernel.value("select hash from kj.put_object(%s, 'image/png')", data)


def collect(kernel):
    return kernel.value("select objects from kj.collect_objects('0 s')")


def test_bytes_come_back_by_their_hash_and_are_stored_once(kernel):
    for data in (b"", random.Random(1).randbytes(2 * 1024 * 1024 + 1)):
        first, second = kernel.race(lambda one, data=data: put(one, data), lambda other, data=data: put(other, data))
        assert first == second == hashlib.sha256(data).hexdigest()
        assert kernel.value("select kj.get_object(%s)", first[:8]) == data
    assert kernel.value("select count(*) from kernel.chunk") == 3
    with refused("KJ851"):
        kernel.run("select kj.get_object('')")


def test_damage_is_refused_on_read_and_mended_by_putting_again(kernel):
    stored = put(kernel, b"whole")
    kernel.run("update kernel.chunk set data = 'wrong'")
    for read in ("get_object(%s)", "read_chunk(%s, 0)"):
        with refused("KJ854"):
            kernel.run(f"select kj.{read}", stored)
    assert kernel.value("select kj.get_object(%s)", put(kernel, b"whole")) == b"whole"


def test_an_upload_has_a_limit_and_cannot_grow_once_finished(kernel):
    upload = kernel.value("select kj.begin_upload()")
    kernel.run("update kernel.object set size = 256 * 1024 * 1024")
    with refused("KJ853"):
        kernel.run("select kj.upload_chunk(%s, 'x')", upload)
    kernel.run("select kj.finish_upload(%s)", upload)
    with refused("KJ852"):
        kernel.run("select kj.upload_chunk(%s, 'x')", upload)


def test_collection_spares_the_recent_and_whatever_any_revision_refers_to(kernel):
    kernel.create()
    media, mentioned, _ = (put(kernel, data) for data in (b"media", b"mentioned", b"unused"))
    kernel.run("select kj.begin_upload()")
    kernel.run("select kj.exclude_block('main', kj.create_block('main', '', content_hash => %s))", media)
    kernel.run("select kj.edit_block('main', %s, 'edited')", kernel.say(f"see sha256:{mentioned}"))
    staged = put(kernel, b"staged")
    kernel.run("select kj.push_drift('main', kj.create_context('other')::text, %s, stage => true)", staged)
    assert kernel.value("select objects from kj.collect_objects()") == 0
    assert collect(kernel) == 2
    assert set(kernel.column("select hash from kj.objects")) == {media, mentioned, staged}
    assert (kernel.blocks()[0].kind, kernel.blocks()[0].content_type) == ("media", "image/png")


def test_collection_spares_what_a_block_is_about_to_refer_to(kernel):
    kernel.create()
    stored, writer = put(kernel, b"x"), kernel.another()
    with writer.connection.transaction():
        writer.run("select kj.create_block('main', '', content_hash => %s)", stored)
        assert collect(kernel) == 0


def test_a_block_cannot_refer_to_what_was_just_collected(kernel):
    kernel.create()
    stored = put(kernel, b"x")
    with refused("KJ851"):
        kernel.race(collect, lambda other: other.run("select kj.create_block('main', '', content_hash => %s)", stored))
