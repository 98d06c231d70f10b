from threadpoolctl import ThreadpoolController

from shrinklab.solvers.blas import one_blas_thread


def test_overlapping_jobs_restore_the_threads():
    blas = ThreadpoolController().select(user_api="blas")
    with blas.limit(limits=2):
        before = blas.info()
        first, second = one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert not before or any(each["num_threads"] == 1 for each in blas.info())
        second.__exit__(None, None, None)
        assert blas.info() == before
