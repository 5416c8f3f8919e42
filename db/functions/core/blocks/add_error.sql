create or replace function kernel.add_error(target bigint, error text, hint text, detail jsonb default null)
returns bigint
language sql
as $$
  select kernel.add_block(
    target, c.performer_id, 'system', 'error', concat_ws(e'\nhint: ', error, hint), 'error', detail
  )
  from kernel.context c where c.id = target
$$;

comment on function kernel.add_error is
  'Tell the people in a locked context that something failed. Models are not sent it.';
