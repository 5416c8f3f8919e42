create or replace function kernel.lock_forest()
returns void
language sql
-- An update, not a bare lock, so that a transaction with an older snapshot fails instead of acting on it.
as $$ update kernel.setting set only_row = true $$;

comment on function kernel.lock_forest is
  'Take turns at changing parents, seats or waits. Taken after the context''s own lock.';
