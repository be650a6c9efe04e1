"""The exact front: branch and bound over machine assignments, with a dynamic programme for each machine's sequence."""
