create or replace function kernel.was_refused(turn kernel.turn, call kernel.model_call)
returns boolean
language plpgsql stable
as $$
begin
  if call.state <> 'failed' or call.input_tokens is not null then
    return false;
  end if;
  return not exists (select from kernel.since_call(turn) where in_round);
end $$;

comment on function kernel.was_refused is 'Whether a turn''s latest call failed before any reply, and so was not billed.';
