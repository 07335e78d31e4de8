"""From changes in the counters to the incidents that an operator should read."""
