create or replace function kernel.refuse_call(turn kernel.turn, casting kernel.casting, owner bigint, input_tokens integer)
returns void
language plpgsql
as $$
declare
  budget kj.budgets := kernel.describe_budget(owner);
  model text := casting.backend || '/' || casting.model;
begin
  update kernel.turn t set is_over_budget = true where t.id = turn.id;
  if budget.money is not null and kernel.price(casting.backend_id, casting.model, 0, 0, 0, 0) is null then
    perform kernel.end_turn(
      turn, 'failed',
      format('the price of %s is unknown, so it cannot be held to the budget of %s', model, budget.context),
      format('give it with `kj model set %s --input DOLLARS --output DOLLARS`, for a million tokens', model)
    );
    return;
  end if;
  perform kernel.end_turn(
    turn, 'failed',
    format(
      'the budget of %s cannot pay for another call of about %s tokens: it has spent %s', budget.context, input_tokens,
      concat_ws(
        ' and ', budget.spent_tokens || ' of ' || budget.tokens || ' tokens',
        '$' || round(budget.spent_money, 4) || ' of $' || budget.money
      )
    ),
    format(
      'raise it with `kj budget set %s` and --tokens or --money, then prompt again', left(budget.context_id::text, 8)
    )
  );
end $$;

comment on function kernel.refuse_call is 'Fail a turn that a budget cannot pay for.';
