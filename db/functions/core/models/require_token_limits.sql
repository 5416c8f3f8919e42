create or replace function kernel.require_token_limits(max_tokens integer, context_window integer)
returns void
language plpgsql immutable
as $$
begin
  if max_tokens < 1 or context_window not between 1000 and 100000000 then
    raise 'that limit on tokens is out of range'
      using errcode = 'KJ207', hint = 'give a reply 1 or more, and a window 1000 to 100000000';
  end if;
end $$;

comment on function kernel.require_token_limits is 'Refuse a limit on a reply or a window that no model has.';
