create or replace function kernel.is_nearly_full(turn kernel.turn, casting kernel.casting)
returns boolean
language plpgsql stable
as $$
declare
  last kernel.model_call := kernel.last_reply(turn.context_id);
begin
  -- After a boundary the last count says nothing of what is sent next.
  if not exists (select from kernel.conversation v where v.id = last.conversation_id and v.is_open)
    or exists (select from kernel.summary where scribe_id = turn.context_id) then
    return false;
  end if;
  -- What came since is guessed at three bytes to a token, and room is kept for the reply.
  return kernel.tokens(last) + least(casting.max_tokens, casting.context_window / 4) + (
    select coalesce(sum((select octet_length(y.content) from kernel.body y where y.id = r.body_id)), 0) / 3
    from kernel.revisions(turn.context_id, after => last.version) r,
      lateral (select b from kernel.block b where b.id = r.block_id offset 0) owner (b)
    where (b).role <> 'model' and r.born_version > last.version and kernel.is_sent(b, r)
  ) > casting.context_window * 0.9;
end $$;

comment on function kernel.is_nearly_full is
  'Whether a turn''s next request and its reply would come near the end of the model''s window.';
