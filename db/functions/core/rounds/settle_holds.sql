create or replace function kernel.settle_holds(turn kernel.turn, call kernel.model_call)
returns void
language plpgsql
as $$
declare
  estimate integer := (select input_estimate from kernel.hold where model_call_id = call.id limit 1);
begin
  if estimate is null then
    return;
  end if;
  -- What a provider never reported was still billed, so a budget is charged an estimate and never nothing.
  call.input_tokens := coalesce(call.input_tokens, estimate);
  if call.state <> 'done' or call.output_tokens is null then
    call.output_tokens := greatest(call.output_tokens, (
      select coalesce(sum(octet_length(kernel.content(revision))), 0) / 3 from kernel.since_call(turn) where in_round
    ));
  end if;
  update kernel.hold set tokens = kernel.tokens(call), money = coalesce(kernel.cost(call), money), is_settled = true
  where model_call_id = call.id;
end $$;

comment on function kernel.settle_holds is 'Replace what a call held from its budgets with what it used.';
