"""The models of Drezet and Harrison: SVR with a squared loss, and sparsity-controlled SVR."""
