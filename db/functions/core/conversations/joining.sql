create or replace function kernel.joining(target bigint, conversation kernel.conversation)
returns setof kernel.entry
language plpgsql stable set plan_cache_mode = force_generic_plan
as $$
declare
  since bigint := coalesce(conversation.version, 0);
begin
  return query
  select conversation.id, r.context_id, r.version,
    (
      coalesce(conversation.length, 0) + row_number() over (
        -- A summary is written after the blocks that it keeps, and is read before them.
        order by (since = 0 and r.detail ? 'covers') is not true, (b).kind = 'task' and since > 0, r.position
      )
    )::integer,
    (select a.name::text from kernel.character a where a.id = (b).author_id and (b).role = 'user'),
    null::integer, case
      when r.detail ? 'image_refused' then 'left_out'
      when (b).object_id is not null or r.detail ? 'image' then 'copy'
    end
  from (
    select * from kernel.in_window(target) where since = 0
    union all
    -- What the conversation has passed stays as it was until the next boundary. Only a task is told again,
    -- unless the model itself has just listed it.
    select * from kernel.revisions(target, after => since)
    where since > 0 and (born_version > since or detail ? 'task') and detail ->> 'known_at' is distinct from version::text
  ) r, lateral (select b from kernel.block b where b.id = r.block_id offset 0) owner (b)
  where kernel.is_sent(b, r::kernel.revision);
end $$;

comment on function kernel.joining is
  'The entries that would bring a conversation up to date. Null stands for a new conversation.';
