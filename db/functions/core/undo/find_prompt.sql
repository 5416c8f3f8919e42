create or replace function kernel.find_prompt(target bigint, block bigint, out version bigint, out moment timestamptz)
language plpgsql stable
as $$
declare
  prompt kernel.revision := kernel.find_revision(target, block);
  said kernel.block := (select b from kernel.block b where b.id = block);
  turn kernel.turn := (select t from kernel.turn t where t.id = (prompt.detail ->> 'turn')::bigint);
begin
  if (said.role, said.kind) <> ('user', 'text') then
    raise 'block % is not a prompt', block using errcode = 'KJR01', hint = '`kj rewind CONTEXT` lists the prompts';
  elsif exists (
    select from kernel.lineage(target, null, 0) l join kernel.context c on c.id = l.context_id
    where c.base_id is null and c.forked_version >= prompt.born_version
  ) then
    raise 'block % was copied in by a filtered fork, which has no past before it', block
      using errcode = 'KJR02', hint = 'go back in the context that it was forked from';
  end if;
  -- A turn's attachments are added just before its prompt.
  version := coalesce(turn.start_version, prompt.born_version - 1);
  moment := coalesce(
    (select max(k.closed_at) from kernel.checkpoint k where k.before_turn_id = turn.id), said.created_at
  );
end $$;

comment on function kernel.find_prompt is
  'The version of a context just before one of its prompts, and the time up to which changes to files came before it.';
