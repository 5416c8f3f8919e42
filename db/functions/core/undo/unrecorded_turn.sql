create or replace function kernel.unrecorded_turn(target bigint, after_version bigint)
returns bigint
language sql stable
as $$
  select (h.checkpoint).turn_id from kernel.history_of(target) h
  where h.is_own and (h.checkpoint).version > after_version and (h.checkpoint).turn_id is not null
  group by 1
  having bool_or((h.checkpoint).problem is not null and not (h.checkpoint).is_expired)
    and not bool_or(exists (select from kernel.file_change f where f.checkpoint_id = (h.checkpoint).id))
  order by 1 desc limit 1
$$;

comment on function kernel.unrecorded_turn is
  'The latest turn since a version whose checkpoints failed and hold no change, so that what it did is not known.';
