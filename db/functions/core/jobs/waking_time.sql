create or replace function kernel.waking_time()
returns timestamptz
language sql volatile
as $$ select least(kernel.now(), max(w.expected_by)) from kernel.worker w $$;

comment on function kernel.waking_time is
  'The clock for deadlines that a sleep must not use up. It stands still while every worker''s heartbeat is overdue, '
  'until `kernel.postpone_deadlines` adds the lost time to them.';
