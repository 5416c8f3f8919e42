create or replace function kernel.history_of(target bigint)
returns table (checkpoint kernel.checkpoint, is_own boolean)
language sql stable
as $$
  -- The fork that a rewind made goes on with the work of the context that was rewound.
  with recursive continued (id) as (
    select target
    union all
    select k.context_id from continued c join kernel.checkpoint k on k.other_context_id = c.id and k.cause = 'rewind'
  )
  select k, k.context_id in (select id from continued)
  from kernel.lineage(target, null, 0) l
  join kernel.checkpoint k on k.context_id = l.context_id and k.version <= l.upto
$$;

comment on function kernel.history_of is
  'The checkpoints of a context, with those of the contexts that it was forked from, up to each fork.';
