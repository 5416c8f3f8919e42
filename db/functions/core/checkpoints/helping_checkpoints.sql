create or replace function kernel.helping_checkpoints(first_turns bigint[])
returns setof kernel.checkpoint
language sql stable
as $$
  with recursive helping (id) as (
    select unnest(first_turns)
    union
    select j.turn_id from helping h join kernel.assignment j on j.parent_turn_id = h.id and j.shares_folder
  )
  select k.* from helping h join kernel.turn t using (id), lateral (
    select * from kernel.checkpoint k
    where k.context_id = t.context_id and k.version > t.start_version and k.turn_id = t.id offset 0
  ) k
$$;

comment on function kernel.helping_checkpoints is
  'The checkpoints of some turns, and of the children that those set to work in their own folder.';
