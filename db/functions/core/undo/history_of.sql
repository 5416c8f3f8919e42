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
  union all
  select jsonb_populate_record(k, jsonb_build_object(
      'turn_id', given.parent_turn_id, 'prompt_id', given.prompt_id, 'version', given.version
    )), given.context_id in (select id from continued)
  from (
    select distinct on (j.turn_id) j.*
    from kernel.lineage(target, null, 0) l
    join kernel.assignment j on j.context_id = l.context_id and j.version <= l.upto and j.shares_folder
    order by j.turn_id, j.version
  ) given, kernel.helping_checkpoints(array[given.turn_id]) k
$$;

comment on function kernel.history_of is
  'The checkpoints of a context, with those of the contexts that it was forked from, up to each fork. What a child '
  'did in its parent''s folder counts as part of the turn that delegated it.';
