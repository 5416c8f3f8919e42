create or replace function kernel.require_idle(target bigint)
returns void
language plpgsql stable
as $$
begin
  if exists (select from kernel.turn where context_id = target and ended_at is null) then
    raise 'this context has a turn under way'
      using errcode = 'KJ311', hint = case when target = (kernel.acting_context()).id
      then 'it is your own; to go on with less, use `kj fork . --preset window --prompt "what matters so far"`'
      else 'see it out with `kj wait`, or use `kj interrupt`' end;
  end if;
end $$;

comment on function kernel.require_idle is 'Refuse a locked context that has a live turn.';
