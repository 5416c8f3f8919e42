create or replace function kernel.refuse_label(label text)
returns void
language plpgsql
as $$
begin
  raise 'there is already a context %', to_json(label)
    using errcode = 'KJ305', hint = 'choose another label, or free this one with `kj context rename`';
end $$;

comment on function kernel.refuse_label is 'Refuse a label that is taken.';
