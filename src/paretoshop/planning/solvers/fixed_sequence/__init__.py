"""Uses the job shop solver's timing on the sequences of an existing plan: to insert jobs, and to replay the plan."""
