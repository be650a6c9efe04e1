"""Cost against makespan with optimal timing of each sequence, for machines that draw power only while processing."""
