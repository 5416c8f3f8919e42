create or replace function kernel.joining(target bigint, conversation kernel.conversation)
returns setof kernel.entry
language plpgsql stable
as $$
declare
  since bigint := coalesce(conversation.version, 0);
begin
  return query
  select conversation.id, r.context_id, r.version,
    (coalesce(conversation.length, 0) + row_number() over (order by r.position))::integer,
    (select a.name::text from kernel.character a where a.id = (b).author_id and (b).role = 'user')
  from kernel.revisions(target, after => since) r,
    lateral (select b from kernel.block b where b.id = r.block_id offset 0) owner (b)
  where kernel.is_sent(b, r)
    -- A block that was sent stays as it was sent until the next boundary.
    and ((b).born_version > since or not kernel.was_sent(conversation.id, r.block_id));
end $$;

comment on function kernel.joining is 'The entries that would bring a conversation up to date. Null stands for a new conversation.';
