# `make test-cluster` profiles LAMMPS under Open MPI and under a Slurm of its own, in a network
# namespace that has only loopback. Slurm looks up no name unless that has a second address.

.PHONY: test-cluster
test-cluster:
	@$(call provide_packages,$(CLUSTER_PACKAGES))
	+@$(MAKE_FOR_CALLER) all
	PATH='$(abspath $(BUILD))':"$$PATH":/usr/sbin PYTHONPATH=tests/ecosystem unshare --net sh -c \
		'ip link set lo up && ip address add 127.0.0.2/8 dev lo && \
		python3 -B -m unittest discover --verbose --start-directory tests/cluster'
