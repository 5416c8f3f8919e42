create or replace function kernel.refuse_rerouting(ask uuid)
returns void
language plpgsql
as $$
begin
  raise 'routing cannot change while the ask % is pending', left(ask::text, 8)
    using errcode = 'KJ606', hint = 'have it answered, or take it back with `kj ledger reclaim`';
end $$;

comment on function kernel.refuse_rerouting is 'Refuse a change that would alter who should review a pending ask.';
